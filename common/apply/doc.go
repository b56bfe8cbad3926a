// Package apply keeps objects of any kind as their manifests say, with server-side apply. It sends no request for an
// object that is already in sync.
//
// A caller takes each object through three steps:
//
//  1. Prepare normalizes the manifest, and stamps it with a digest annotation.
//  2. Manager.InSync compares the manifest with the live object. The digest shows whether the manifest has changed.
//     managedFields shows drift, because whoever changes or removes a field takes it from its previous owner.
//     So the check needs no request, no schema and no knowledge of the kind's defaults.
//  3. Manager.Apply first takes over the fields that were set with kubectl, and then applies with force.
//     Fields that the manifest lacks are removed, and fields that other controllers added stay.
//
// Manager.Preview predicts the result of Apply with dry runs. StageOf gives the order in which to apply and prune.
// A Secret's values never go into a digest or an error message.
package apply
