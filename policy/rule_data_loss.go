package policy

// DataLoss is the ID of the one rule whose denial stands when it cannot be confirmed.
const DataLoss = "data-loss"

var dataLossRule = &Rule{
	ID:      DataLoss,
	Summary: "a PersistentVolumeClaim, a CRD in use or a Namespace in use will be deleted",
	Explanation: "An upgrade, a reinstall or a prune will delete a PersistentVolumeClaim, a CRD with its objects, or a " +
		"Namespace with its contents. A revert brings no data back. Mark the object as kept in an earlier commit, or " +
		"waive the rule.",
	Direct: Deny, Batch: Deny, Severity: Error,
	waivedOnce:  true,
	checkCommit: lossesOfCommit,
	checkWrite:  lossesOfWrite, readsVersions: true,
}
