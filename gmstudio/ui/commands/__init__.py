"""Everything in the menus, one module a menu."""

from gmstudio.ui.commands import edit, evidence, file, help, learn, model, view

MENUS = (file.MENU, edit.MENU, view.MENU, model.MENU, evidence.MENU, learn.MENU, help.MENU)
