// Package solokubeclients is the root of the solo-kube-clients module.
//
// The library is under pkg/. Package pkg/kubernetes has every name of solo-kit's package of the same name.
//
// The program is cmd/solo-kube-clients. Its commands are in internal/cli. The commands diff, sync and run share
// internal/plan, which decides, and internal/syncer, which reads and writes. The controller of run is
// internal/controller/applyset.
package solokubeclients
