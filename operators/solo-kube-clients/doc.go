// Package solokubeclients is the root of the solo-kube-clients module. The library is under pkg/, and the program is
// cmd/solo-kube-clients.
package solokubeclients
