package scaleset

import (
	"slices"

	infrav1 "github.com/microoperators/microoperators/operators/capz-machinepool/api/v1beta1"
	"github.com/microoperators/microoperators/operators/capz-machinepool/internal/model"
)

const systemAssigned = string(infrav1.SystemAssigned)

// Identities names the managed identities of a shape: resource IDs, or SystemAssigned.
func Identities(shape model.Shape) []string {
	names := slices.Clone(shape.UserIdentities)
	if shape.SystemIdentity {
		names = append(names, systemAssigned)
	}
	return names
}

// KeepOtherIdentities adds to the wanted shape the managed identities that did not come from the spec.
// Extensions sign in with them, and a system-assigned one loses its roles for good when it is removed.
func KeepOtherIdentities(want, current model.Shape, applied []string) model.Shape {
	want.UserIdentities = slices.Clone(want.UserIdentities)
	for _, name := range Identities(current) {
		switch {
		case model.Includes(applied, []string{name}):
		case name == systemAssigned:
			want.SystemIdentity = true
		case !model.Includes(want.UserIdentities, []string{name}):
			want.UserIdentities = append(want.UserIdentities, name)
		}
	}
	return want
}
