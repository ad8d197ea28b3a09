export function startFit() {}
