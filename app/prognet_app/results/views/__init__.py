"""Widgets that draw the core's charts."""
