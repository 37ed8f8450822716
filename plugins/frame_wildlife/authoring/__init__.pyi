from .new_plugin import write_plugin as write_plugin
