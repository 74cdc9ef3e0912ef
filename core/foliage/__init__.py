"""Leaves and shoots for any woody skeleton."""
