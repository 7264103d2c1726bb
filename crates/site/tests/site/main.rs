mod files;
mod geometry;
mod laser;
mod laser_world;
mod lineage;
mod real_maps;
mod zones;
