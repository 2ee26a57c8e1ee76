"""The protocols of CASIA-SURF, LivDet and DFW, made from any table of presentations. No image is opened."""
