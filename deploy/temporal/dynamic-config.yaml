# Priority holds only within a partition, and Pawl uses more levels than the default five.
matching.numTaskqueueReadPartitions: [{ value: 1 }]
matching.numTaskqueueWritePartitions: [{ value: 1 }]
matching.useNewMatcher: [{ value: true }]
matching.priorityLevels: [{ value: 7 }]
# Each GitHub webhook looks its issue up by branch.
frontend.namespaceRPS.visibility: [{ value: 1000 }]
