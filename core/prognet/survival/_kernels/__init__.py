"""The compiled inner loops of the survival models. They check no bounds: call them through their wrappers."""
