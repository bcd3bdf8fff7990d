# Timings beside the peers. Tests never time anything.
