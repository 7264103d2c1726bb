mod files;
mod geometry;
mod real_maps;
mod zones;
