# fails: no race, bad access or failed call
# says: names GPU 0 for its target, but that memory is on GPU 1
# says: Is each pointer followed by the number of the GPU
s/halo, other.gpu, edge, own.gpu/halo, own.gpu, edge, other.gpu/
