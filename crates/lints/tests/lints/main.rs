mod barriers;
mod bounds;
mod expressions;
mod fixture;
mod manual;
mod races;
mod robustness;
mod variables;
