// Package solokubeclients is the root of the solo-kube-clients module. The program is cmd/solo-kube-clients.
//
// The library is under pkg/. Package pkg/kubernetes has every name of solo-kit's package of the same name.
//
// The packages under internal/ follow one sync, which the commands diff, sync and run share:
//
//	cli                   parses the command line, and prints the results
//	controller/applyset   syncs on each change for run, and reports in a ConfigMap
//	input                 reads manifests from files, standard input and ConfigMaps
//	syncer                observes the cluster, and carries out a plan
//	plan                  decides the writes, without I/O
//	cluster               reads objects of any kind, and holds the set's Lease
//	membership            is the stored format of a set: its parent and its members' label
//	ready                 says whether an object works
//	diff, secret          print a change, and keep the values of Secrets out of all output
//	view                  prints objects for the commands list and watch
//
// A new read goes in syncer/observe.go and plan.Observed. A new write is a step in the plan, and is carried out in
// syncer/execute.go. A new reason to keep an object goes in plan/prune.go.
package solokubeclients
