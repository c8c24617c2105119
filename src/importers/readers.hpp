#pragma once

#include "importers/spec.hpp"
#include "support/process.hpp"

// Each fills a Spec from one kind of file, and runs nothing.
namespace envrun {

void read_environment_file(const std::string& bytes, Spec& spec);
// pip's, or either kind of list that `conda list` writes.
void read_requirements_file(const std::string& bytes, Spec& spec);
// pyproject.toml or pixi.toml.
void read_toml_file(const std::string& bytes, Spec& spec);
void read_dockerfile(const std::string& bytes, Spec& spec);

// Of the active venv or conda environment.
Spec read_active_environment(const Variables& variables, const Path& project);

// The kind is told by its name.
Spec read_spec(const Path& file, const Path& project);

} // namespace envrun
