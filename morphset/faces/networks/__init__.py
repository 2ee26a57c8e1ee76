"""Networks that users bring as ONNX files: matchers, detectors and demorphers."""
