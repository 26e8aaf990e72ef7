executable('parcels', 'parcels.c', dependencies: [archive_dep, dl_dep])
