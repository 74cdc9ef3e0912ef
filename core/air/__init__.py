"""The wind field, and the shelter that plants give each other."""
