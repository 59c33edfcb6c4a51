package golangci

import (
	"testing"

	"github.com/golangci/plugin-module-register/register"
)

// The analyzer reads types, and golangci-lint gives it none unless the plugin asks.
func TestPluginAsksForTypes(t *testing.T) {
	newPlugin, err := register.GetPlugin("resilgen")
	if err != nil {
		t.Fatal(err)
	}
	registered, err := newPlugin(nil)
	if err != nil || registered.GetLoadMode() != register.LoadModeTypesInfo {
		t.Fatalf("the plugin is %v, with the error %v, and must ask for types", registered, err)
	}
}
