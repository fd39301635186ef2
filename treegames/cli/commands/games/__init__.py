"""The commands that show a learned game or question it. Start with `nash`."""
