mod bundled;
mod files;
mod geometry;
mod places;
mod real_maps;
mod zones;
