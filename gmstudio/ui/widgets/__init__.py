"""Small widgets that know nothing about models."""
