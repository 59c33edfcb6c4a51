// Package golangci registers resilgen's analyzer as a module plugin of golangci-lint.
//
// Build it in with "golangci-lint custom" and this .custom-gcl.yml:
//
//	version: v2.15.0
//	plugins:
//	  - module: github.com/resilgen/resilgen
//	    import: github.com/resilgen/resilgen/generator/analyzer/golangci
//	    path: ../resilgen
//	  - module: github.com/resilgen/resilgen/runtime
//	    import: github.com/resilgen/resilgen/runtime/resil
//	    path: ../resilgen/runtime
//
// Then enable it in .golangci.yml:
//
//	version: "2"
//	linters:
//	  enable: [resilgen]
//	  settings:
//	    custom:
//	      resilgen:
//	        type: module
package golangci

import (
	"github.com/golangci/plugin-module-register/register"
	"golang.org/x/tools/go/analysis"

	"github.com/resilgen/resilgen/generator/analyzer"
)

func init() {
	register.Plugin(analyzer.Analyzer.Name, func(any) (register.LinterPlugin, error) { return plugin{}, nil })
}

type plugin struct{}

func (plugin) BuildAnalyzers() ([]*analysis.Analyzer, error) {
	return []*analysis.Analyzer{analyzer.Analyzer}, nil
}

func (plugin) GetLoadMode() string { return register.LoadModeTypesInfo }
