"""One physical cause a file. Lengths are in millimetres, so an effect holds at any resolution."""
