"""Checking a photo against the rules for passports, by the measures that ISO/IEC 29794-5 names."""
