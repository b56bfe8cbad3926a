// Package preview is the command plan, which shows what an operator would do if some manifests were applied.
//
// The command takes four steps, and an operator supplies only the third:
//
//  1. It reads the files of -f.
//  2. It lays each manifest over the live object, as applying it would. A custom resource is defaulted and validated
//     with its CRD, by the API server's own code, because a dry run would need permission to write.
//  3. A Planner reads the resulting Cluster, and perhaps its cloud, and runs the controller's planners.
//  4. It prints the Plan as text or JSON, and exits 0 for no change, 1 for changes, and 2 for an error or a refusal.
//
// The Cluster's transport sends only GET requests. A Planner that has a cloud must only read that too.
package preview
