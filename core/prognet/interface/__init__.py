"""What `import prognet` offers."""
