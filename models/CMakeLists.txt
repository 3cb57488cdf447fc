tilesim_group(models SYSTEMC USES isa/assembly)
