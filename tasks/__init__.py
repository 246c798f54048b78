"""The stages of the method: arrays in, arrays out, with no knowledge of Dask or Zarr."""
