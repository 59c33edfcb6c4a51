package diag

import (
	"bytes"
	"compress/gzip"
	"go/token"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// sarifSchema compiles the schema that the OASIS SARIF Technical Committee publishes with the standard.
func sarifSchema(t *testing.T) *jsonschema.Schema {
	packed, err := os.ReadFile("testdata/sarif-schema-2.1.0.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	document, err := jsonschema.UnmarshalJSON(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("sarif.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("sarif.json")
}

func TestSARIFFitsItsSchema(t *testing.T) {
	schema := sarifSchema(t)
	for name, results := range map[string][]Result{
		"none": nil,
		"some": {
			{Rule: "bare", Description: "No policy", Pos: token.Position{Filename: "/m/a b/é.go", Line: 3, Column: 2}, Text: "one\ntwo", Fails: true},
			{Rule: "bare", Description: "No policy", Pos: token.Position{Filename: "/m/c.go", Line: 4}, Text: "without a column"},
		},
	} {
		var out bytes.Buffer
		if err := WriteSARIF(&out, "/m", results); err != nil || !bytes.HasSuffix(out.Bytes(), []byte("\n")) {
			t.Fatalf("%s: the error is %v, and the output must end with a newline:\n%s", name, err, &out)
		}
		document, err := jsonschema.UnmarshalJSON(&out)
		if err == nil {
			err = schema.Validate(document)
		}
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
