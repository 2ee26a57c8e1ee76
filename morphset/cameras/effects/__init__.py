"""What happens between a traveller and a gate's image file, one physical cause a file."""
