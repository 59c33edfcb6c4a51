package load

import "github.com/resilgen/resilgen/generator/internal/scan"

// Mention is a named breaker, limit or pool in one file.
type Mention struct {
	*scan.Annotation
	In *File
}

// Mentions returns the package's named units in source order. It reads the files
// that this build leaves out too, so that the output does not depend on the build.
func (p *Package) Mentions(withTests bool) (all []Mention) {
	for _, file := range p.Dir.Files {
		if file.Syntax.Name.Name != p.Name || file.Test && !withTests {
			continue
		}
		for _, t := range file.Types {
			for _, a := range t.All() {
				if a.Label != "" {
					all = append(all, Mention{a, file})
				}
			}
		}
	}
	return all
}
