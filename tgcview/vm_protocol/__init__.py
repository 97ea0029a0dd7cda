"""What the viewer and the simulated VM's process share. Nothing here needs NumPy."""
