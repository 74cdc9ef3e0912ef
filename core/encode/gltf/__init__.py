"""Plants and their motion as a .glb."""
