"""The mathematics of Panda, Das and Roy-Chowdhury: proximities, MM and FISTA."""
