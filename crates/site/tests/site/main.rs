mod files;
mod geometry;
mod laser;
mod laser_world;
mod real_maps;
mod zones;
