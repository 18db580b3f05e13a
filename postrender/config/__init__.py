"""The config: its model, its layers, and the settings that hold for one object."""

from postrender.config.layers import Config, load
from postrender.config.model import Settings
from postrender.config.read import Layer, layer_at, layer_from_data, layer_from_text

__all__ = ["Config", "Layer", "Settings", "layer_at", "layer_from_data", "layer_from_text", "load"]
