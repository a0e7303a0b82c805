"""Drawing graphs and editing them with the mouse."""
