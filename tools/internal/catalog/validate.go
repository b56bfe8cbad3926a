package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	blang "github.com/blang/semver/v4"
	"github.com/google/go-containerregistry/pkg/name"
	"golang.org/x/mod/semver"
)

// Validate applies the rules of the file-based format, as opm validate would, and rejects the dependencies that OLM v1
// cannot resolve.
func (c Catalog) Validate() error {
	var errs []error
	for _, file := range slices.Sorted(maps.Keys(c)) {
		blobs, err := decode(c[file])
		if err == nil {
			err = validatePackage(blobs)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("the catalog's %s: %w", file, err))
		}
	}
	return errors.Join(errs...)
}

func validatePackage(blobs []blob) error {
	named := map[string]map[string]blob{packageSchema: {}, channelSchema: {}, bundleSchema: {}}
	for _, b := range blobs {
		if _, repeated := named[b.Schema][b.Name]; repeated || named[b.Schema] == nil || b.Name == "" {
			return fmt.Errorf("%s %q is unnamed, repeated or of an unknown schema", b.Schema, b.Name)
		}
		named[b.Schema][b.Name] = b
	}
	if len(named[packageSchema]) != 1 {
		return errors.New("there must be exactly one " + packageSchema)
	}
	packageBlob := slices.Collect(maps.Values(named[packageSchema]))[0]
	var errs []error
	if _, found := named[channelSchema][packageBlob.DefaultChannel]; !found {
		errs = append(errs, fmt.Errorf("the default channel %q does not exist", packageBlob.DefaultChannel))
	}
	offered := map[string]bool{}
	for _, channel := range named[channelSchema] {
		errs = append(errs, validateChannel(channel, named[bundleSchema]))
		for _, e := range channel.Entries {
			offered[e.Name] = true
		}
	}
	for _, b := range blobs {
		if b.Schema != packageSchema && b.Package != packageBlob.Name {
			errs = append(errs, fmt.Errorf("%s belongs to the package %q", b.Name, b.Package))
		}
		if b.Schema == bundleSchema {
			errs = append(errs, validateBundle(b, offered[b.Name]))
		}
	}
	return errors.Join(errs...)
}

func validateChannel(channel blob, bundles map[string]blob) error {
	replaces := map[string]string{}
	heads := map[string]bool{}
	for _, e := range channel.Entries {
		if _, found := bundles[e.Name]; !found || heads[e.Name] {
			return fmt.Errorf("the channel %s names %s twice, or there is no such bundle", channel.Name, e.Name)
		}
		if _, err := blang.ParseRange(e.SkipRange); e.SkipRange != "" && err != nil {
			return fmt.Errorf("the skipRange of %s: %w", e.Name, err)
		}
		replaces[e.Name] = e.Replaces
		heads[e.Name] = true
	}
	for _, replaced := range replaces {
		delete(heads, replaced)
	}
	if len(heads) != 1 {
		return fmt.Errorf("the channel %s has %d heads, not one", channel.Name, len(heads))
	}
	reached := map[string]bool{}
	for at := slices.Collect(maps.Keys(heads))[0]; at != ""; at = replaces[at] {
		if reached[at] {
			return fmt.Errorf("the channel %s has a cycle through %s", channel.Name, at)
		}
		reached[at] = true
	}
	for name := range replaces {
		if !reached[name] {
			return fmt.Errorf("in the channel %s, %s cannot reach the head", channel.Name, name)
		}
	}
	return nil
}

func validateBundle(b blob, offered bool) error {
	if !offered {
		return fmt.Errorf("%s is in no channel", b.Name)
	}
	if _, err := name.ParseReference(b.Image); err != nil {
		return fmt.Errorf("the image of %s: %w", b.Name, err)
	}
	var versions []packageProperty
	for _, p := range b.Properties {
		switch p.Type {
		case "olm.gvk.required", "olm.package.required", "olm.constraint":
			return fmt.Errorf("%s has %s, which OLM v1 refuses", b.Name, p.Type)
		case packageSchema:
			versions = append(versions, packageProperty{})
			if err := json.Unmarshal(p.Value, &versions[len(versions)-1]); err != nil {
				return err
			}
		}
	}
	if !semver.IsValid(b.version()) || !slices.Equal(versions, []packageProperty{{b.Package, b.version()[1:]}}) {
		return fmt.Errorf("%s must have exactly one %s property, with its package and version", b.Name, packageSchema)
	}
	return nil
}
