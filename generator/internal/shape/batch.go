package shape

import (
	"go/types"

	"github.com/resilgen/resilgen/generator/internal/gotype"
)

// TakesBatch reports whether a parameter is a list of records or of blobs.
func (s *Shape) TakesBatch() bool {
	for i := range s.Params().Len() {
		list, ok := s.Params().At(i).Type().Underlying().(*types.Slice)
		if !ok || s.IsOptions(i) {
			continue
		}
		switch gotype.Pointee(list.Elem()).Underlying().(type) {
		case *types.Struct, *types.Slice, *types.Map:
			return true
		}
	}
	return false
}
