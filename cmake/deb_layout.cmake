# CPack runs this on the staged files. Debian compresses man pages, and its zsh looks elsewhere.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)
if(EXISTS ${share}/man/man1/tilesim.1)
  execute_process(COMMAND gzip -9n ${share}/man/man1/tilesim.1 COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
