# fails: no race, bad access or failed call
# says: top.gpu = 1
# says: names GPU 1 for its target, but that memory is on GPU 0
s/halo, other.gpu, edge, own.gpu/halo, 1 - p, edge, p/
