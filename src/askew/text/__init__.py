"""Reading replies: reasoning, refusals, fields, menus, masking and sentiment."""
