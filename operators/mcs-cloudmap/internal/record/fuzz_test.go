package record

import (
	"errors"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
)

// spoil adds each attribute of some instances as a seed, and fuzzes those instances with one attribute replaced in
// each.
func spoil(f *testing.F, instances model.Instances, check func(*testing.T, model.Instances)) {
	for _, attributes := range instances {
		for key, value := range attributes {
			f.Add(key, value)
			f.Add(key, "")
			f.Add(key, "-1%")
		}
	}
	f.Fuzz(func(t *testing.T, key, value string) {
		spoilt := model.Instances{}
		for id, attributes := range instances {
			spoilt[id] = with(attributes, key, value)
		}
		check(t, spoilt)
	})
}

// Anyone in the account can write an instance, and what is decoded must never be refused by an API server.
func FuzzDecodeExports(f *testing.F) {
	spoil(f, published(f, east, webExport(webEndpoint())), func(t *testing.T, instances model.Instances) {
		exports, _ := DecodeExports(east.ClusterSet, instances)
		for _, export := range exports {
			if err := errors.Join(model.ValidateCluster(export.Cluster), export.Spec.Validate()); err != nil {
				t.Errorf("%v: %+v", err, export)
			}
			for _, e := range export.Endpoints {
				if !e.Address.IsGlobalUnicast() ||
					e.Serves != (model.Socket{}) && len(validation.IsValidPortNum(int(e.Port))) > 0 {
					t.Errorf("a bad endpoint: %+v", e)
				}
			}
		}
	})
}

func FuzzDecodeIndex(f *testing.F) {
	index, err := EncodeIndex(
		Member{Identity: east, UID: "uid"},
		Heartbeat{Beat: 1, PeriodMS: 30000},
		Hints{{Namespace: "shop", Name: "web"}: "digest"},
	)
	if err != nil {
		f.Fatal(err)
	}
	spoil(f, index, func(t *testing.T, instances model.Instances) {
		entries, _ := DecodeIndex(instances)
		for _, entry := range entries {
			if entry.Hints == nil || entry.Age() < 0 {
				t.Errorf("a bad entry: %+v", entry)
			}
		}
	})
}

func FuzzDocumentRoundTrip(f *testing.F) {
	for _, seed := range []string{"", " 100% \"ü\"\n", strings.Repeat("%", 700)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "?")
		attributes, err := encodeDocument(east, kindExport, text)
		if _, tooLarge := errors.AsType[*TooLargeError](err); tooLarge {
			return
		}
		if got, decodeErr := decodeDocument[string](attributes); err != nil || decodeErr != nil || got != text {
			t.Errorf("%q came back as %q: %v, %v", text, got, err, decodeErr)
		}
	})
}
