"""What a camera adds to an image: the capture step of every document image, and border gates."""
