package server

func (s *Server) definitionRoutes() []route { return s.paramRoutes() }
