// Package fleet decides which agents to replace, node by node. It does no I/O.
//
// The agents' DaemonSet has the strategy OnDelete, so Kubernetes only creates the pods that are missing. Observe joins
// its pods with their nodes. Fleet.Plan then chooses the outdated pods to delete, under these rules:
//
//  1. A working agent is deleted only if that leaves at most maxUnavailable agents unavailable on Ready nodes.
//  2. An agent that has become unready counts as working, because it still carries traffic without its controller.
//     A revert and the override UnreadyAgents may replace it whatever the count.
//  3. An agent that does not run has nothing to lose, and is replaced whatever the count.
//  4. The canaries go first, and the other nodes follow after the soak and the approval, one zone at a time if asked.
//  5. A node that is down is not counted, and keeps its agent until it returns.
//
// Nearly everything is derived from the pods. The little that is not is in a Pass, which the caller stores.
package fleet
