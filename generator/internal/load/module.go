package load

// ModuleOf returns the path and the directory of the module that a listed package
// is in. They are empty for the standard library, and for a package that nothing imports.
func (p *Program) ModuleOf(importPath string) (path, dir string) {
	listed := p.find(nil, importPath)
	if listed == nil || listed.Module == nil {
		return "", ""
	}
	return listed.Module.Path, moduleDir(listed)
}

// Imports reports whether a listed package imports another directly.
func (p *Program) Imports(importer, imported string) bool {
	listed := p.find(nil, importer)
	return listed != nil && listed.Imports[imported] != nil
}
