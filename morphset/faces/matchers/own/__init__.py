"""Matchers that users bring: an ONNX file, a Python function, a plug-in, or scores made elsewhere."""
