package owner

import (
	"reflect"
	"testing"
)

// A mark is read and written again with each change, which must not alter whose it is.
func FuzzParseMark(f *testing.F) {
	for _, seed := range []string{
		`{"k8sResource":"/namespaces/a/serviceattachments/b","propagatedConnectionLimit":0}`,
		`{"k8sResource":"a","domainNames":1}`,
		"null",
		"made by hand",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, description string) {
		if mark := ParseMark(description); !reflect.DeepEqual(ParseMark(mark.String()), mark) {
			t.Errorf("%q is %+v, which does not survive a write", description, mark)
		}
	})
}
